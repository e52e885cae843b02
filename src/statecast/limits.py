"""The limits past which statecast refuses. Sizes are in bytes."""

KIB = 1024
MIB = 1024 * KIB

CAPTURE_SIZE = 512 * MIB
CAPTURE_ENTRIES = 200_000
KEPT_BODIES = 256 * MIB
RESPONSE_BODY = 8 * MIB
REQUEST_BODY = 256 * KIB
NESTING = 128
FORM_FIELDS = 1000  # In a form or a query.
FORM_NESTING = 32
BATCH_CALLS = 100  # Procedures in one request.
PATCH_OPERATIONS = 100
STATE_SIZE = 32 * MIB
STATE_HEADER = 16 * KIB  # Of STATE_SIZE, the part kept for the members around the entities.
CATALOG_SIZE = 1 * MIB
CATALOG_TOOLS = 128
