from tests.hooks.conftest import earlier as earlier
