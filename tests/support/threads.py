"""Doing one thing in several threads at the same moment, each with a database connection of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from coding_app.charts.errors import Conflict


def at_once(function, values):
    barrier = Barrier(len(values))

    def run(value):
        try:
            connection.ensure_connection()
            barrier.wait(timeout=120)
            return function(value)
        except Conflict as conflict:
            return conflict
        finally:
            connection.close()

    with ThreadPoolExecutor(len(values)) as pool:
        return list(pool.map(run, values))
