\echo Use "ALTER EXTENSION approx_rank UPDATE TO '0.3.0'" to load this file. \quit
