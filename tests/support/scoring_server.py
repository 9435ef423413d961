"""A running `repjudge serve`, and clients for it."""

import http.client
import json
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor


class ScoringServer:
    def __init__(self, process):
        self.process = process
        line = process.stderr.readline().decode()
        assert line.startswith("Listening on"), line + process.stderr.read().decode()
        self.port = int(line.rsplit(":", 1)[1])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def ask(self, method, path, body=None, headers=None):
        connection = self.connect()
        connection.request(method, path, body, headers or {})
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        connection.close()
        return reply

    def post(self, body, expect=200, **options):
        reply = self.ask("POST", "/v1/score", json.dumps(body), **options)
        assert reply.status == expect, reply.text
        return json.loads(reply.text)

    def raw(self, request):
        """Sends these bytes and no more, and returns all that comes back."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=60) as client:
            client.sendall(request)
            client.shutdown(socket.SHUT_WR)
            return client.makefile("rb").read()

    def metric(self, name):
        lines = self.ask("GET", "/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"repjudge_{name}"))

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def soak(self, rows, expected, clients, keeps_going):
        """Each client sends random rows over one connection and checks every reply. Returns the rows sent."""

        def client(seed):
            draw, connection, requests, sent = random.Random(seed), self.connect(), 0, 0
            while keeps_going(requests):
                picked = draw.choices(range(len(rows)), k=draw.randint(1, 4))
                connection.request("POST", "/v1/score", json.dumps({"rows": [rows[at] for at in picked]}))
                reply = connection.getresponse()
                assert reply.status == 200
                assert json.load(reply)["rows"] == [expected[at] for at in picked]
                requests, sent = requests + 1, sent + len(picked)
            connection.close()
            return sent

        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(client, range(clients)))
