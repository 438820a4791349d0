# The PG* variables name the server.
development: { adapter: postgresql, database: rails }
test: { adapter: postgresql, database: rails_test }
