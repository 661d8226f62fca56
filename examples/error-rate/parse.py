import re
from datetime import datetime

from rainband import Bolt, Tuple

REQUEST = re.compile(r'\[([^]]+)\] "\S+ ([^\s?"]+)[^"]*" (\d{3}) ')


class Parse(Bolt):
    def process(self, tup: Tuple) -> None:
        line = tup["line"]
        if found := REQUEST.search(line):
            time, url, status = found.groups()
            self.emit([datetime.strptime(time, "%d/%b/%Y:%H:%M:%S %z").isoformat(), url, int(status)])
        elif line.strip():
            self.reject(tup, "not a request in the Common Log Format")


Parse().run()
