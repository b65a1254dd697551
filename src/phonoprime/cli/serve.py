import socket
from typing import Annotated

from typer import Option

import phonoprime
from phonoprime.cli import options


def serve(
    model: options.Model,
    host: Annotated[
        str, Option(help="Any address but this machine's own needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    api_key: Annotated[
        str | None, Option(envvar="PHONOPRIME_API_KEY", help="Clients send it as a Bearer token.")
    ] = None,
    max_requests: Annotated[int, Option(min=1, help="At work or waiting; more get 429.")] = 32,
    max_upload_mb: Annotated[float, Option(min=0, help="Larger uploads get 413.")] = 2000,
    vad: options.Vad = True,
) -> None:
    """Serve a model through OpenAI's transcription API, and a page that uses it."""
    from phonoprime.serve.gate import Limits, is_loopback

    if not api_key and not is_loopback(host):
        raise phonoprime.PhonoprimeError(
            f"anyone who can reach {host} could use the model. Give --api-key, or leave --host out."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise phonoprime.PhonoprimeError(
            f"cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None

    import uvicorn

    from phonoprime.models.hardware import keep_freed_pages
    from phonoprime.progress import note
    from phonoprime.serve.app import create_app

    keep_freed_pages()
    limits = Limits(api_key, max_requests, round(max_upload_mb * 10**6))
    app = create_app(phonoprime.load(model), limits, vad)
    address = f"[{host}]" if family == socket.AF_INET6 else host
    note(f"Listening on http://{address}:{listener.getsockname()[1]}")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
