"""Prints, for each of Django's usual queries, its name, how many were served, and its result."""

# The framework comes without type annotations.
# mypy: ignore-errors

import django
from django.conf import settings
from django.core.paginator import Paginator
from django.db import connection, models
from django.db.models import F, Q, Window
from django.db.models.functions import Rank

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "existing"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
)
django.setup()


class Team(models.Model):
    name = models.TextField()

    class Meta:
        app_label = "game"
        db_table = "teams"


class Player(models.Model):
    team = models.ForeignKey(Team, models.SET_NULL, null=True)
    points = models.IntegerField(null=True)

    class Meta:
        app_label = "game"
        db_table = "players"


def served():
    with connection.cursor() as cursor:
        cursor.execute("SELECT served()")
        return cursor.fetchone()[0]


def show(name, query):
    before = served()
    result = query()
    print(name, served() - before, result, sep="|")


def page(players, field):
    paginator = Paginator(players, 50)
    return paginator.count, [(player.id, getattr(player, field)) for player in paginator.page(200)]


players = Player.objects
board = players.order_by("-points", "id")
rank = Window(Rank(), order_by=F("points").desc())

show("page and total", lambda: page(board, "points"))
show("related page and total", lambda: page(board.select_related("team"), "team"))
show("ranked page and total", lambda: page(board.annotate(rank=rank), "rank"))
show("page by rank and total", lambda: page(board.annotate(r=rank).order_by("r", "id"), "r"))
show("count", lambda: players.filter(points__gt=2500).count())
show("tie", lambda: players.filter(Q(points__gt=2500) | Q(points=2500, id__lt=9000)).count())
