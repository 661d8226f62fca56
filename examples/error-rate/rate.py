from datetime import datetime, timezone
from http import HTTPStatus

from rainband import Bolt, Window


class Rate(Bolt):
    def process_window(self, window: Window) -> None:
        errors = sum(tup["status"] >= HTTPStatus.INTERNAL_SERVER_ERROR for tup in window.tuples)
        minute = datetime.fromtimestamp(window.start / 1000, timezone.utc)
        self.emit([f"{minute:%Y-%m-%dT%H:%MZ}", window.key, len(window.tuples), errors])


Rate().run()
