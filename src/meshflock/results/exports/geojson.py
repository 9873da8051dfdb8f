"""Turns tracks into GeoJSON."""

import json

import numpy as np

from meshflock.results.exports.flights import Flights


def tracks_geojson(flights: Flights) -> bytes:
    """A line for each vehicle, or a point for one that never moves. Altitudes are above sea level."""
    features = []
    for name, track in flights.tracks.items():
        moves = bool(np.ptp(track[:, 1:], axis=0).any())
        places = flights.frame.over_level_ground(track[:, 1:])
        positions = np.column_stack([places[:, 1::-1].round(9), places[:, 2].round(3)]).tolist()
        geometry = {"type": "LineString" if moves else "Point", "coordinates": positions if moves else positions[0]}
        properties = {
            "id": name,
            "destroyed": name in flights.destroyed,
            "altitudeMode": "absolute",
            "until_s": round(float(track[-1, 0]), 3),
            "times_s": track[: None if moves else 1, 0].round(3).tolist(),
        }
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
