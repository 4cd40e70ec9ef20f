"""The routes, and the server that runs them."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from pairflow.errors import InputError, describe_unexpected
from pairflow.process import usable_cores
from pairflow.progress import say
from pairflow.scoring.faq_copy import FaqFile
from pairflow.serving import answers
from pairflow.serving.access import listen, read_token, refusal
from pairflow.serving.answers import Json
from pairflow.serving.following import Follower
from pairflow.serving.forms import Rerank, Score, Search, read_request
from pairflow.serving.searches import Searches

# Cohere's newer client asks under /v2, and RAGFlow drops the /v1 of an address that it completes.
_RERANK_PATHS = ["/v1/rerank", "/v2/rerank", "/rerank"]
_SECONDS_TO_FINISH = 30
# Longer than proxies and clients keep an idle connection, or a request could meet its closing.
_IDLE_SECONDS = 120


def serve(ref: str, workspace: str | Path, faq: FaqFile | None, host: str, port: int) -> None:
    """Until it is interrupted or terminated."""
    token = read_token()
    with listen(host, port, token) as listener:
        follower = Follower(ref, workspace, faq)
        threading.Thread(target=follower.follow, daemon=True).start()
        config = uvicorn.Config(
            make_app(follower, token),
            access_log=False,  # an address can hold a question or a token
            log_level="warning",
            ws="none",
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        shown = f"[{host}]" if ":" in host else host
        say(f"Serving {follower.in_use} at http://{shown}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def make_app(follower: Follower, token: str | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    # The model works on other threads, so that refusals and /health do not wait for it.
    threads = ThreadPoolExecutor(usable_cores())

    def in_thread(answer: Callable[..., Json]) -> Callable[[object], Awaitable[Json]]:
        return lambda asked: asyncio.wrap_future(threads.submit(answer, follower.in_use, asked))

    app.post("/score")(_endpoint(token, Score, in_thread(answers.score)))
    app.post("/search")(_endpoint(token, Search, Searches(follower).ask))
    for path in _RERANK_PATHS:
        app.post(path)(_endpoint(token, Rerank, in_thread(answers.rerank)))

    @app.get("/health")
    async def health(request: Request) -> Response:
        state = answers.health(follower)
        # A load balancer has no token, and needs no more than this.
        return _json({"status": state["status"]} if refusal(request, token) else state)

    return app


def _endpoint[Form: BaseModel](
    token: str | None, form: type[Form], answer: Callable[[Form], Awaitable[Json]]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if refused := refusal(request, token):
            raise refused
        try:
            return _json(await answer(await read_request(request, form)))
        except HTTPException:
            raise
        except ClientDisconnect:
            raise HTTPException(400, "The request was cut short.") from None
        except InputError as error:
            raise HTTPException(400, str(error)) from None
        except Exception as error:  # uvicorn would log its message
            say(f"error: {(cause := describe_unexpected(error))}")
            raise HTTPException(500, cause) from None

    return endpoint


def _json(content: Json) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
