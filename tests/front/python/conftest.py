import os

import pytest

import ocrmem


@pytest.fixture(scope="session")
def server():
    from postgres import Postgres

    with Postgres() as running:
        yield running


@pytest.fixture
def path(request, tmp_path):
    if os.environ.get("OCRMEM_TEST_ON_POSTGRES"):
        return request.getfixturevalue("server").new_database()
    return tmp_path / "dépôt x.db"


@pytest.fixture
def bank(path):
    return ocrmem.MemoryBank(path)
