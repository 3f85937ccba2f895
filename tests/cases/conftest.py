import shutil

import pytest
from everyday import DATA, by_command, by_cpp, by_python


@pytest.fixture(autouse=True)
def in_a_copy_of_the_data(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[by_command, by_cpp, by_python])
def front(request):
    """Takes a picture from file to file, and returns the notes."""
    return request.param
