# Prints, for each of Active Record's usual queries, its name, how many were served, and its result.
require "active_record"
require "kaminari/activerecord"

ActiveRecord::Base.establish_connection(adapter: "postgresql", database: "existing")

class Team < ActiveRecord::Base
end

class Player < ActiveRecord::Base
  belongs_to :team, optional: true
end

def served
  Player.connection.select_value("SELECT served()")
end

def show(name)
  before = served
  result = yield
  puts [name, served - before, result.inspect].join("|")
end

def page(players, &describe)
  found = players.page(200).per(50)
  [found.map(&describe), found.total_count]
end

board = Player.order(points: :desc, id: :asc)
ranked = board.select("players.*, rank() OVER (ORDER BY points DESC) AS rank")

show("page and total") { page(board, &:id) }
show("related page and total") { page(board.eager_load(:team)) { |player| player.team&.name } }
show("ranked page and total") { page(ranked, &:rank) }
show("count") { Player.where("points > ?", 2500).count }
show("range") { Player.where(points: 2500..).count }
show("window") { Player.from(ranked, :players).find(77).rank }
