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
"""PrimFuncs that a code generator wrote in their final form.

Such a function has flat buffers and explicit vectors, so the lowering passes have nothing to
do for it. Skipping them saves most of its compile time, and keeps the simplifier away from its
floating-point arithmetic.
"""

import tvm_ffi

from tvm import ir
from tvm.ir.transform import Pass, PassContext, module_pass

from ..function import PrimFunc

#: A function attribute: the function needs no lowering.
IS_LOWERED = "tirx.is_lowered"

#: A function attribute: the PrimFuncs that the function reaches through `call_extern`, by name.
#: Functions that use the same name share one copy.
SUBROUTINES = "tirx.subroutines"


def SkipLoweredFunctions(lowering: Pass) -> Pass:
    """Apply a pass to the functions that are not yet lowered, and link the others' subroutines.

    Parameters
    ----------
    lowering : Pass
        The passes that lower a function.

    Returns
    -------
    fpass : tvm.transform.Pass
        The result pass
    """

    @module_pass(opt_level=0, name="tirx.SkipLoweredFunctions")
    def _pass(mod: ir.IRModule, _ctx: PassContext) -> ir.IRModule:
        functions = dict(mod.functions_items())
        lowered = {gvar: func for gvar, func in functions.items() if IS_LOWERED in func.attrs}
        if not lowered:
            return lowering(mod)
        others = {gvar: func for gvar, func in functions.items() if gvar not in lowered}
        result = lowering(ir.IRModule(others, mod.attrs, mod.global_infos))
        for gvar, func in _link(lowered).items():
            result[gvar] = func
        return result

    return _pass


def _link(functions: dict[ir.GlobalVar, PrimFunc]) -> dict[ir.GlobalVar, PrimFunc]:
    """Turn the functions' subroutines into private functions of the module."""
    call_extern = ir.Op.get("tirx.call_extern")
    gvars: dict[str, ir.GlobalVar] = {}

    def resolve(call: ir.Call) -> ir.Call:
        if call.op.same_as(call_extern) and call.args[0].value in gvars:
            return ir.Call(gvars[call.args[0].value], call.args[1:], ret_ty=call.ty)
        return call

    linked = {}
    for gvar, func in functions.items():
        linked[gvar] = func.without_attr(SUBROUTINES)
        for name, subroutine in func.attrs.get(SUBROUTINES, {}).items():
            if name not in gvars:
                gvars[name] = ir.GlobalVar(name)
                linked[gvars[name]] = subroutine.with_attr("target", func.attrs["target"])
    return {
        gvar: func.with_body(tvm_ffi.structural_map(func.body, (ir.Call, resolve)))
        for gvar, func in linked.items()
    }
