import pytest

import acl
from board import do


@pytest.fixture
def device():
    do(acl.init())
    do(acl.rt.set_device(0))
    yield
    do(acl.finalize())
