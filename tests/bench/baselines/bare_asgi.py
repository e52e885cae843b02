"""The least that an application on uvicorn can do for a JSON answer."""

import sys

import orjson
import uvicorn


async def app(scope, receive, send):
    body = orjson.dumps({"path": scope["path"]})
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


lean = {"lifespan": "off", "log_level": "error", "access_log": False, "proxy_headers": False, "server_header": False}
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), **lean)
