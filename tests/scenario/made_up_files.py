"""Geographic files whose places are given in metres from one home."""

import json

import pymap3d

HOME = 47.4, 8.5, 500.0
SQUARE = [(-300, -300), (300, -300), (300, 300), (-300, 300)]


def lat_lon(east, north):
    return [float(value) for value in pymap3d.enu2geodetic(east, north, 0, *HOME)[:2]]


def lon_lat(corners):
    return [[*lat_lon(east, north)[::-1], *height] for east, north, *height in corners]


def square(east, north, half):
    return [(east + half * x / 300, north + half * y / 300) for x, y in SQUARE]


def item(east, north, height, command=16, frame=3, first=0):
    params = [first, 0, 0, None, *lat_lon(east, north), height]
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": params}


def order(command, *params):
    return {"type": "SimpleItem", "command": command, "frame": 2, "params": [*params, *[0] * 7][:7]}


def polygon(corners, inclusion=True):
    return {"inclusion": inclusion, "polygon": [lat_lon(*corner) for corner in corners], "version": 1}


def plan(*items, home=HOME, rally=(), **fence):
    mission = {"items": items, "plannedHomePosition": home, "version": 2}
    return json.dumps(
        {"fileType": "Plan", "version": 1, "mission": mission, "geoFence": fence, "rallyPoints": {"points": rally}}
    )


def waypoints(*items, first=0, version=110):
    rows = [
        [number, 0, each["frame"], each["command"], *(value or 0 for value in each["params"]), 1]
        for number, each in enumerate(items, first)
    ]
    return "\r\n".join([f"QGC WPL {version}", *("\t".join(map(str, row)) for row in rows)])


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def area(*rings, **properties):
    return feature("Polygon", [lon_lat([*ring, ring[0]]) for ring in rings], **properties)


def geojson(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})
