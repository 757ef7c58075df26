"""The language server. `navigation` knows grammars, and `server` knows the protocol."""
