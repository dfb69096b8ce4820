"""ROS 2 bags in MCAP: one for each scene in each water."""

import heapq
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.interfaces import Nodetype, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from reefsynth.dataset.exports import topics
from reefsynth.dataset.exports.selection import Selection

VERSION: Final = 8  # of the metadata; 9 writes its QoS in a way that ROS before Jazzy cannot read
TYPES = get_typestore(Stores.ROS2_JAZZY)
_NEVER = QosTime(0, 0)
# tf listens for static transforms only from a publisher that keeps them for latecomers.
LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, avoid_ros_namespace_conventions=False,
)  # fmt: skip


def rosbag(selection: Selection, root: Path) -> None:
    for name, shots in selection.sequences(by=("water",)):
        bag = Writer(root / name, version=VERSION, storage_plugin=StoragePlugin.MCAP)
        bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        connections: dict[str, Any] = {}
        with bag:
            for t, topic, short_kind, fields in heapq.merge(*topics.streams(shots), key=itemgetter(0)):
                kind = short_kind.replace("/", "/msg/")
                if topic not in connections:
                    qos = [LATCHED] * (topic == topics.STATIC)
                    connections[topic] = bag.add_connection(topic, kind, typestore=TYPES, offered_qos_profiles=qos)
                bag.write(connections[topic], topics.nanoseconds(t), TYPES.serialize_cdr(_message(kind, fields), kind))


def _message(kind: str, fields: dict[str, Any]) -> Any:
    """Fields that are not given are zero or empty, as ROS makes them."""
    own = {
        name: _field(form, fields[name]) if name in fields else _zero(form) for name, form in TYPES.fielddefs[kind][1]
    }
    return TYPES.types[kind](**own)


def _field(form: Any, given: Any) -> Any:
    node, detail = form
    if node == Nodetype.NAME:
        return _message(detail, given)
    if node == Nodetype.BASE:
        return given
    part = detail[0]
    return [_field(part, each) for each in given] if part[0] == Nodetype.NAME else np.asarray(given, part[1][0]).ravel()


@cache
def _zero(form: Any) -> Any:
    node, detail = form
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    return _field(form, {} if node == Nodetype.NAME else [0] * (detail[1] if node == Nodetype.ARRAY else 0))
