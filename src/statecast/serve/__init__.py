"""An environment behind MCP, on stdio or HTTP. `launch` puts the parts together.

    stdio ─────────────────────────────┬─► protocol ─► offer ─► Episode
    uvicorn ─► guard ─► site ──────────┼─► application ─┘
    Ray Serve ─► guard ─► shards ──┘   └─► plane (the data plane)

One event loop owns every episode, and a call never waits between reading a state and replacing it, so there are no
locks. Work that grows with the state runs on a fork in a thread (`heavy`), while the loop serves the other episodes.
"""
