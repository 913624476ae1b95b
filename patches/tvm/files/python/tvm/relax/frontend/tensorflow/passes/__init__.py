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
"""The passes that prepare a TensorFlow graph for translation."""

from ..graph import Block
from ..protos import HARMLESS, PLAIN_OPS, Library
from .assertions import simplify_assertions
from .dilations import fold_dilations
from .flows import check_flows
from .identities import IDENTITIES, bypass_identities
from .prune import prune
from .structure import DATAFLOW_OPS, structure

#: The operators that no translation meets, and those that only the passes make.
RESOLVED = IDENTITIES | DATAFLOW_OPS | {"NoOp", "PartitionedCall"} | PLAIN_OPS.keys() | HARMLESS
INTRODUCED = frozenset({"DilatedConvolution"})


def prepare(block: Block, library: Library) -> None:
    """Leave only nodes that compute something, in an order in which they can run."""
    structure(block, library)
    bypass_identities(block)
    check_flows(block)
    simplify_assertions(block)
    fold_dilations(block)
    prune(block)
