"""Prints, for each usual query of SQLAlchemy, its name, how many were served, and its result."""

# The framework comes without type annotations.
# mypy: ignore-errors

from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import func, select
from sqlalchemy.orm import joinedload

app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = "postgresql:///existing"
db = SQLAlchemy(app)


class Team(db.Model):
    __tablename__ = "teams"
    id = db.Column(db.BigInteger, primary_key=True)
    name = db.Column(db.Text)


class Player(db.Model):
    __tablename__ = "players"
    id = db.Column(db.BigInteger, primary_key=True)
    team_id = db.Column(db.ForeignKey(Team.id))
    points = db.Column(db.Integer)
    team = db.relationship(Team)


def show(name, query):
    before = db.session.scalar(select(func.served()))
    result = query()
    print(name, db.session.scalar(select(func.served())) - before, result, sep="|")


def page(query, describe):
    found = query.paginate(page=200, per_page=50)
    return found.total, [describe(item) for item in found.items]


with app.app_context():
    board = Player.query.order_by(Player.points.desc(), Player.id)
    rank = func.rank().over(order_by=Player.points.desc()).label("rank")
    ranks = select(Player.id, rank).subquery()
    related = board.options(joinedload(Player.team))

    show("page and total", lambda: page(board, lambda player: player.id))
    show("related page and total", lambda: page(related, lambda player: player.team))
    show("ranked page and total", lambda: page(board.add_columns(rank), tuple))
    show("count", lambda: board.filter(Player.points > 2500).count())
    show("count of ids", lambda: db.session.scalar(select(func.count(Player.id))))
    show("window", lambda: db.session.scalar(select(ranks.c.rank).where(ranks.c.id == 77)))
