# Licensed to the Apache Software Foundation (ASF) under one
# or more contributor license agreements.  See the NOTICE file
# distributed with this work for additional information
# regarding copyright ownership.  The ASF licenses this file
# to you under the Apache License, Version 2.0 (the
# "License"); you may not use this file except in compliance
# with the License.  You may obtain a copy of the License at
#
#   http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing,
# software distributed under the License is distributed on an
# "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY
# KIND, either express or implied.  See the License for the
# specific language governing permissions and limitations
# under the License.
"""Fold SpaceToBatchND, a convolution and BatchToSpaceND into one dilated convolution.

SpaceToBatchND deals the positions of a padded image out to as many images as a block has cells.
An unpadded convolution of stride 1 on each of them meets the same positions as a dilated one on
the whole image, and BatchToSpaceND puts the results back in order. That holds for any paddings
and crops, so the new node takes them as they are.
"""

from __future__ import annotations

from ..graph import Block, Node, Tensor

_CONVOLUTIONS = ("Conv2D", "Conv3D", "DepthwiseConv2dNative")


def fold_dilations(block: Block) -> None:
    """Turn each BatchToSpaceND that ends the pattern into a DilatedConvolution node."""
    for node in block.all_nodes():
        if node.op == "BatchToSpaceND":
            _fold(node)


def _constant(tensor: Tensor) -> list[int] | None:
    return tensor.node.attrs["value"].ravel().tolist() if tensor.node.op == "Const" else None


def _is_plain(convolution: Node) -> bool:
    attrs = convolution.attrs
    return (
        convolution.op in _CONVOLUTIONS
        and attrs["padding"] == "VALID"
        and attrs["data_format"].endswith("C")
        and set(attrs["strides"] + attrs["dilations"]) == {1}
    )


def _fold(end: Node) -> None:
    # TensorFlow runs a 1-D convolution as a 2-D one on an image of height 1.
    last = end.inputs[0].node
    has_unit_height = last.op == "Squeeze" and last.attrs["squeeze_dims"] in ([1], [-3])
    convolution = last.inputs[0].node if has_unit_height else last
    if not _is_plain(convolution):
        return
    start = convolution.inputs[0].node
    if has_unit_height:
        if start.op != "ExpandDims" or _constant(start.inputs[1]) not in ([1], [-3]):
            return
        start = start.inputs[0].node
    dilation = _constant(end.inputs[1])
    if start.op != "SpaceToBatchND" or dilation is None or dilation != _constant(start.inputs[1]):
        return
    if len(dilation) + has_unit_height != len(convolution.attrs["strides"]) - 2:
        return
    end.op = "DilatedConvolution"
    end.inputs = [start.inputs[0], convolution.inputs[1], start.inputs[2], end.inputs[2]]
    end.attrs = {"dilation": dilation, "depthwise": convolution.op == "DepthwiseConv2dNative"}
