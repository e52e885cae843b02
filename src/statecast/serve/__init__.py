"""An environment behind MCP, on stdio or HTTP. `launch` puts the parts together.

    stdio ─────────────────────────────┬─► protocol ─► offer ─► Episode
    uvicorn ─► guard ─► site ──────────┼─► application ─┘
    Ray Serve ─► guard ─► shards ──┘   └─► plane (the data plane)

One event loop owns every episode. An ordinary call runs on it from start to end, with no lock. A call that turns out
to be long moves to a thread (`heavy`), and only its own episode's requests wait for it (`visits`).
"""
