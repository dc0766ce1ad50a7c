from support.translating import start_mock_server  # noqa: F401
