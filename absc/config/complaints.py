"""pydantic's findings, as one line that names the setting and what it may be."""

from pydantic_core import ErrorDetails

_MUST_BE = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text",
    "list_type": "a list, such as [1,2]",
    "dict_type": "a mapping, such as {key:value}",
    "model_type": "a group of settings",
    "literal_error": "one of {expected}",
    "greater_than": "above {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "below {lt}",
    "less_than_equal": "at most {le}",
}


def complaint(error: ErrorDetails, group: str) -> str:
    # A place can also hold list positions, and the names of a union's members.
    keys = [key for key in error["loc"] if isinstance(key, str) and "[" not in key]
    name, context = ".".join(filter(None, [group, *keys])), error.get("ctx", {})
    if error["type"] == "extra_forbidden":
        return f"Unknown setting {name}."
    if error["type"] == "missing":
        return f"This setting needs a value: {name}=..."
    if error["type"] == "value_error":
        return str(context["error"])
    if allowed := _MUST_BE.get(error["type"]):
        return f"{name} must be {allowed.format(**context)}; got {error['input']!r}."
    return f"{name} cannot be {error['input']!r}: {error['msg']}."
