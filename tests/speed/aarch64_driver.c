// Calls a model's one linked kernel as run(x, n, y), on one thread and without TVM's runtime.
// x has n rows of IN floats from standard input, and y has n rows of OUT for standard output.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <tvm/ffi/c_api.h>

typedef struct {
  void* sync_handle;
  int32_t num_task;
} Team;

static void* allocate(int device, int id, uint64_t bytes, int code, int bits) {
  return aligned_alloc(64, (bytes / 64 + 1) * 64);
}

static int release(int device, int id, void* memory) {
  free(memory);
  return 0;
}

static int launch(int (*task)(int, Team*, void*), void* closure, int count) {
  return task(0, &(Team){NULL, 1}, closure);
}

static int barrier(int task, Team* team) { return 0; }

void* __TVMBackendAllocWorkspace = allocate;
void* __TVMBackendFreeWorkspace = release;
void* __TVMBackendParallelLaunch = launch;
void* __TVMBackendParallelBarrier = barrier;

int __tvm_ffi_run(void* self, TVMFFIAny* args, int32_t count, TVMFFIAny* result);

static DLTensor matrix(int64_t* shape) {
  void* data = allocate(kDLCPU, 0, shape[0] * shape[1] * sizeof(float), 0, 0);
  return (DLTensor){data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape};
}

int main(int argc, char** argv) {
  int64_t n = atoi(argv[1]), in[] = {n, IN}, out[] = {n, OUT};
  DLTensor x = matrix(in), y = matrix(out);
  TVMFFIAny result = {0}, args[] = {{.type_index = kTVMFFIDLTensorPtr, .v_ptr = &x},
                                    {.type_index = kTVMFFIInt, .v_int64 = n},
                                    {.type_index = kTVMFFIDLTensorPtr, .v_ptr = &y}};
  if (fread(x.data, sizeof(float), n * IN, stdin) != n * IN) return 2;
  if (__tvm_ffi_run(NULL, args, 3, &result)) return 1;
  return fwrite(y.data, sizeof(float), n * OUT, stdout) != n * OUT;
}
