"""Telling people of unattended work, at the Apprise addresses in PAIRFLOW_NOTIFY."""

import logging
import os
import socket

from pairflow.progress import say
from pairflow.workspace import Workspace

ADDRESSES = "PAIRFLOW_NOTIFY"
_SEND_SECONDS = 20


def notify(workspace: Workspace, title: str, body: str) -> bool:
    """Whether there is an address and each took the message, which must hold no user text.

    It never raises, since a message that is lost must not fail the work that it tells of.
    """
    if not (addresses := os.environ.get(ADDRESSES, "").strip()):
        return False
    logging.getLogger("apprise").disabled = True  # its lines can quote an address, token and all
    try:
        failures = _send(
            addresses,
            f"pairflow: {title}",
            f"{body}\n\nWorkspace {workspace.folder} on {socket.gethostname()}",
        )
    except Exception as error:
        failures = [type(error).__name__]
    for failure in failures:
        say(f"warning: a notification was not sent: {failure}. Check {ADDRESSES}.")
    return not failures


def _send(addresses: str, title: str, body: str) -> list[str]:
    from apprise import Apprise
    from apprise.utils.parse import parse_urls

    failures = []
    for number, address in enumerate(parse_urls(addresses), 1):
        if not (service := Apprise(address)):
            failures.append(f"address {number} is not one that Apprise knows")
        elif not service.notify(body, title, body_format="text", timeout=_SEND_SECONDS):
            failures.append(f"address {number} ({service[0].service_name}) did not take it")
    return failures
