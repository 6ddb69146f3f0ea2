"""A function on the official SDK. Arguments: ADDRESS, then v1, v1beta1 or a certificate folder."""

import asyncio
import sys

import grpc
from crossplane.function import request, resource, response, runtime
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as grpcv1beta1


class Function:
    async def RunFunction(self, req, _):
        asked = resource.struct_to_dict(req.input)
        await asyncio.sleep(asked.get("sleep", 0))
        if asked.get("raise"):
            raise ValueError(f"cannot log in with {request.get_credentials(req, 'db').data['key']}")
        rsp = response.to(req)
        if asked.get("tell"):
            login = request.get_credentials(req, "db").data
            response.warning(rsp, f"warned of {login}")
            response.fatal(rsp, f"refused {login['password']}\n{login['key']}")
            return rsp
        if size := asked.get("padding"):
            rsp.context["padding"] = "x" * int(size)
        spec = req.observed.composite.resource["spec"]
        bucket = {"kind": "Bucket", "spec": {"region": spec["region"], "size": spec["size"] * 2}}
        resource.update(rsp.desired.resources["bucket"], bucket)
        rsp.desired.resources["bucket"].ready = fnv1.READY_TRUE
        rsp.context["tag"] = req.meta.tag
        rsp.context["schemas"] = request.has_capability(req, fnv1.CAPABILITY_REQUIRED_SCHEMAS)
        return rsp


async def serve_only_beta(address):
    server = grpc.aio.server()
    beta = runtime.BetaFunctionRunner(Function())
    grpcv1beta1.add_FunctionRunnerServiceServicer_to_server(beta, server)
    server.add_insecure_port(address)
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    address, mode = sys.argv[1:]
    if mode == "v1beta1":
        asyncio.run(serve_only_beta(address))
    else:
        credentials = None if mode == "v1" else runtime.load_credentials(mode)
        runtime.serve(Function(), address, creds=credentials, insecure=credentials is None)
