import os
import re
import subprocess
import sys
import time

import httpx
import pytest

TOKEN = "a-token-for-the-tests"


class Server:
    """`clinsift serve` in a process of its own, on a free loopback port."""

    def __init__(self, folder, *options, token=TOKEN):
        self.database, self.log, self.port = folder / "reviews.db", folder / "server.log", 0
        self.environment = (
            os.environ | {"CLINSIFT_HOME": str(folder / "home")} | ({"CLINSIFT_TOKEN": token} if token else {})
        )
        self.options = options
        self.start()

    def start(self):
        command = [sys.executable, "-c", "from clinsift.cli.main import main; main()", "serve"]
        command += map(str, ("--database", self.database, "--port", self.port, *self.options))
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self.environment)
        while not (found := re.search(r"Open (http://127.0.0.1:(\d+))/(?:#token=(\S+))?\n", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.05)
        self.url, self.port, self.token = found[1], int(found[2]), found[3] or self.environment["CLINSIFT_TOKEN"]
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def post(self, path, expect=200, **body):
        response = self.client.post(f"/v1/{path}", json=body)
        assert response.status_code == expect, response.text
        return response.json() if response.content else None

    def get(self, path):
        return self.client.get(f"/v1/{path}").raise_for_status().json()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("server"))
    yield started
    started.kill()


@pytest.fixture
def start_server(tmp_path):
    started = []

    def start(*options, **settings):
        started.append(Server(tmp_path, *options, **settings))
        return started[-1]

    yield start
    for own in started:
        own.kill()
