from hypothesis import strategies as st


def change_one(data, section, value):
    """Put the value under one drawn key, at any depth."""
    while True:
        key = data.draw(st.sampled_from(list(section) if isinstance(section, dict) else range(len(section))))
        if not (section[key] and isinstance(section[key], dict | list)) or data.draw(st.integers(0, 5)) == 5:
            section[key] = value
            return
        section = section[key]
