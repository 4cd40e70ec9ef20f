"""Keeping the user's proxy out of loopback connections, and in all others."""

from functools import cache, partialmethod
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

_LOOPBACK = ["localhost", "127.0.0.1", "::1"]


def loopback_exempted() -> dict[str, str]:
    """The environment in which requests, boto3 and websockets reach this machine directly."""
    given = [host.strip() for host in getproxies().get("no", "").split(",")]
    # No client here matches an IPv6 range or a bracketed address, and httpx fails on both.
    usable = [host for host in given if host and not (":" in host and set(host) & set("/[]"))]
    hosts = "*" if "*" in given else ",".join(dict.fromkeys(usable + _LOOPBACK))
    return {"NO_PROXY": hosts, "no_proxy": hosts}


@cache
def choose_proxy_by_address() -> None:
    """For Prefect's clients in this process, which have no setting for it.

    httpx would first set up every proxy in the environment, and fail on one that it cannot use.
    """
    from prefect.client.base import PrefectHttpxAsyncClient, PrefectHttpxSyncClient

    for client in (PrefectHttpxAsyncClient, PrefectHttpxSyncClient):
        client.__init__ = partialmethod(_with_proxy, client.__init__)  # type: ignore[method-assign,assignment]


def _with_proxy(client: object, create: Any, **options: Any) -> None:
    address, proxies = urlsplit(str(options.get("base_url", ""))), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if proxy and not proxy_bypass(address.netloc.rpartition("@")[2].replace("[::1]", "localhost")):
        options["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
    create(client, **{"trust_env": False} | options)


def dask_setup(worker: object) -> None:
    """Dask calls this in each worker that preloads the module."""
    choose_proxy_by_address()
