"""`calibrank benchmark`."""
