-- An application's table, from before the extension.
CREATE TABLE players (id bigint PRIMARY KEY, points integer NOT NULL, banned boolean NOT NULL);
INSERT INTO players SELECT i, i * 7919 % 5003, i % 100 = 0 FROM generate_series(1, 20000) i;
