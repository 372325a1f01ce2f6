"""An atlas of any kind: its cases, the prepared pack, the private split and the audit."""
