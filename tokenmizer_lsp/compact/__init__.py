"""Shell parsing, the rule engine and the compression layers."""
