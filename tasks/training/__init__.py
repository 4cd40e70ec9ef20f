"""The steps of the train flow, from one candidate to the registry."""
