"""The least that Django needs. The PG* variables name the server."""

SECRET_KEY = "test"
INSTALLED_APPS = ["game"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "django"}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
