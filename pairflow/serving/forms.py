"""What a request may hold. No refusal quotes any of it."""

from typing import Annotated, Any

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pairflow.data.limits import MAX_TEXT_CHARACTERS

MAX_BODY_BYTES = 4 << 20
MAX_ITEMS = 1_024
MAX_TOP = 100

_Query = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]
_Threshold = Annotated[float | None, Field(ge=0, le=1)]
_ITEMS = Field(max_length=MAX_ITEMS, fail_fast=True)


class Score(BaseModel):
    """{"pairs": [["a question", "another"]]}"""

    model_config = ConfigDict(extra="forbid")
    pairs: Annotated[list[tuple[str | None, str | None]], _ITEMS]
    threshold: _Threshold = None


class Search(BaseModel):
    """{"query": "a question", "top": 3}"""

    model_config = ConfigDict(extra="forbid")
    query: _Query
    top: int = Field(default=3, ge=1, le=MAX_TOP)
    threshold: _Threshold = None

    @property
    def options(self) -> dict[str, Any]:
        return {"top": self.top, "threshold": self.threshold}


class Rerank(BaseModel):
    """{"query": "a question", "documents": ["a text", "another"], "top_n": 1}"""

    # Other fields are passed over: each client adds its own, such as `model`.
    query: _Query
    documents: Annotated[list[str | dict], _ITEMS]
    top_n: int | None = Field(default=None, ge=0)
    return_documents: bool | None = None
    rank_fields: Annotated[list[str] | None, Field(max_length=10)] = None

    def texts(self) -> list[str]:
        """Long ones are cut and not refused: platforms send whole passages."""
        texts = []
        for number, document in enumerate(self.documents):
            if isinstance(document, dict):
                parts = [document.get(name) for name in self.rank_fields or ["text"]]
                if not all(isinstance(part, str) for part in parts):
                    fix = "Give each a `text`, or name its fields in rank_fields."
                    raise HTTPException(400, f"documents.{number} has no text. {fix}")
                document = "\n".join(str(part)[:MAX_TEXT_CHARACTERS] for part in parts)
            texts.append(document[:MAX_TEXT_CHARACTERS])
        return texts


async def read_request[Form: BaseModel](request: Request, form: type[Form]) -> Form:
    """The body is JSON whatever its Content-Type says, since `curl -d` calls it a form."""
    body = bytearray()
    _require_room(int(request.headers.get("content-length", 0)))
    async for part in request.stream():
        body += part
        _require_room(len(body))
    try:
        return form.model_validate_json(body)
    except ValidationError as invalid:
        error = invalid.errors(include_input=False)[0]
    known = error["loc"] and error["loc"][0] in form.model_fields
    place = ".".join(map(str, error["loc"][:2])) if known else "The request"
    if error["type"] in ("too_long", "string_too_long") and len(error["loc"]) == 1:
        raise HTTPException(413, f"{place}: {error['msg']}. Send less at a time.")
    raise HTTPException(400, f"{place}: {error['msg']}. Send JSON such as {form.__doc__}")


def _require_room(size: int) -> None:
    if size > MAX_BODY_BYTES:
        limit = f"{MAX_BODY_BYTES >> 20} MiB"
        raise HTTPException(413, f"The request is larger than {limit}. Send less at a time.")
