// CUDA's driver interface on the default stream of the primary context, with NVRTC and cuBLAS.

#include "device/code_cache.hpp"
#include "device/drivers/drivers.hpp"

#include <mercer/detail/require.hpp>

#ifdef MERCER_CUDA_LIBRARIES

#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <bit>

namespace mercer::detail {
namespace {

struct Cuda {
    SharedLibrary library{"libcuda.so.1", "install NVIDIA's driver"};
    MERCER_IMPORT(initialise, cuInit);
    MERCER_IMPORT(error_text, cuGetErrorString);
    MERCER_IMPORT(version, cuDriverGetVersion);
    MERCER_IMPORT(count, cuDeviceGetCount);
    MERCER_IMPORT(device, cuDeviceGet);
    MERCER_IMPORT(name, cuDeviceGetName);
    MERCER_IMPORT(memory, cuDeviceTotalMem);
    MERCER_IMPORT(attribute, cuDeviceGetAttribute);
    MERCER_IMPORT(retain_context, cuDevicePrimaryCtxRetain);
    MERCER_IMPORT(push_context, cuCtxPushCurrent);
    MERCER_IMPORT(pop_context, cuCtxPopCurrent);
    MERCER_IMPORT(allocate, cuMemAlloc);
    MERCER_IMPORT(release, cuMemFree);
    MERCER_IMPORT(upload, cuMemcpyHtoD);
    MERCER_IMPORT(download, cuMemcpyDtoH);
    MERCER_IMPORT(load, cuModuleLoadData);
    MERCER_IMPORT(function, cuModuleGetFunction);
    MERCER_IMPORT(launch, cuLaunchKernel);
    MERCER_IMPORT(wait, cuStreamSynchronize);

    void check(CUresult status, std::string_view call) const {
        if (status != CUDA_SUCCESS) {
            const char* text = nullptr;
            error_text(status, &text);
            fail<Error>("{} failed with CUDA error {}: {}", call, static_cast<int>(status),
                        text != nullptr ? text : "unknown");
        }
    }
};

constexpr int toolkit = CUDA_VERSION / 1000;

SharedLibrary toolkit_library(std::string_view name) {
    return {
        fmt::format("lib{}.so.{}", name, toolkit),
        fmt::format("install the CUDA {} toolkit, or add its folder to LD_LIBRARY_PATH", toolkit),
        MERCER_CUDA_LIBRARIES};
}

struct Nvrtc {
    SharedLibrary library = toolkit_library("nvrtc");
    MERCER_IMPORT(create, nvrtcCreateProgram);
    MERCER_IMPORT(destroy, nvrtcDestroyProgram);
    MERCER_IMPORT(compile, nvrtcCompileProgram);
    MERCER_IMPORT(error_text, nvrtcGetErrorString);
    MERCER_IMPORT(log_size, nvrtcGetProgramLogSize);
    MERCER_IMPORT(log, nvrtcGetProgramLog);
    MERCER_IMPORT(code_size, nvrtcGetCUBINSize);
    MERCER_IMPORT(code, nvrtcGetCUBIN);
    MERCER_IMPORT(ptx_size, nvrtcGetPTXSize);
    MERCER_IMPORT(ptx, nvrtcGetPTX);
    MERCER_IMPORT(version, nvrtcVersion);
    MERCER_IMPORT(architecture_count, nvrtcGetNumSupportedArchs);
    MERCER_IMPORT(architectures, nvrtcGetSupportedArchs);
    /// NVRTC opens this by its bare name when it compiles, and the system need not search the
    /// folder that NVRTC came from. A library of that name that is open already serves.
    SharedLibrary builtins = open_builtins();

    SharedLibrary open_builtins() const {
        int major = 0;
        int minor = 0;
        version(&major, &minor);
        return {fmt::format("libnvrtc-builtins.so.{}.{}", major, minor),
                "it must be in the same folder as NVRTC", library.folder_of("nvrtcVersion")};
    }

    /// The newest architecture whose code a card of that capability can run. Throws Error if there
    /// is none.
    int architecture_for(int capability) const {
        int count = 0;
        architecture_count(&count);
        std::vector<int> known(count); // rising
        architectures(known.data());
        const auto newer = std::ranges::upper_bound(known, capability);
        if (newer == known.begin()) {
            fail<Error>("the card's compute capability is {}.{}, but CUDA {} starts at {:.1f}: use "
                        "it through OpenCL, or build Mercer with an older toolkit",
                        capability / 10, capability % 10, toolkit, known.at(0) / 10.0);
        }
        return newer[-1];
    }
};

const Nvrtc& nvrtc() {
    static const Nvrtc functions;
    return functions;
}

struct Cublas {
    SharedLibrary library = toolkit_library("cublas");
    MERCER_IMPORT(create, cublasCreate);
    MERCER_IMPORT(error_text, cublasGetStatusString);
    MERCER_IMPORT(in_float, cublasSgemm);
    MERCER_IMPORT(in_double, cublasDgemm);
};

const Cuda& cuda() {
    static const Cuda functions;
    return functions;
}

int attribute(CUdevice device, CUdevice_attribute which) {
    int value = 0;
    cuda().check(cuda().attribute(&value, which, device), "cuDeviceGetAttribute");
    return value;
}

int capability_of(CUdevice device) {
    return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

class CudaDevice final : public Device {
public:
    CudaDevice(DeviceDescription description, CUdevice id)
        : Device(std::move(description)), id_(id) {}

    void write(const DeviceMemory& to, Index offset, const void* from, Index bytes) override {
        in_context("cuMemcpyHtoD",
                   [&] { return cuda().upload(address(to.get()) + offset, from, bytes); });
    }

    void read(const DeviceMemory& from, void* to, Index bytes) override {
        in_context("cuMemcpyDtoH", [&] { return cuda().download(to, address(from.get()), bytes); });
    }

    /// A new handle works on the default stream, and leaves float at its full precision.
    void multiply(const DeviceProduct& p) override {
        static const Cublas cublas;
        const auto call = [&]<typename T>(auto gemm, T one) {
            const auto start = [](const DeviceView& view) {
                return static_cast<T*>(view.memory.get()) + view.first;
            };
            const auto form = [](const DeviceView& view) {
                return view.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
            };
            const auto whole = [](Index number) { return static_cast<int>(number); };
            const T kept = p.adds ? one : T(0);
            return gemm(handle_, form(p.a), form(p.b), whole(p.rows), whole(p.columns),
                        whole(p.depth), &one, start(p.a), whole(p.a.stride), start(p.b),
                        whole(p.b.stride), &kept, start(p.c), whole(p.c.stride));
        };
        const std::lock_guard lock(multiplying_);
        cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
        in_context("cuBLAS", [&] {
            if (cublasHandle_t made = nullptr; handle_ == nullptr) {
                status = cublas.create(&made);
                handle_ = status == CUBLAS_STATUS_SUCCESS ? made : nullptr;
            }
            if (handle_ != nullptr) {
                status = p.precision == Precision::f32 ? call(cublas.in_float, 1.0F)
                                                       : call(cublas.in_double, 1.0);
            }
            return CUDA_SUCCESS;
        });
        if (status == CUBLAS_STATUS_ALLOC_FAILED) {
            refuse_memory();
        }
        if (status != CUBLAS_STATUS_SUCCESS) {
            fail<Error>("on the device {}, cuBLAS failed: {}", title(), cublas.error_text(status));
        }
    }

    void wait() override {
        in_context("cuStreamSynchronize", [] { return cuda().wait(nullptr); });
    }

private:
    static CUdeviceptr address(void* handle) { return std::bit_cast<CUdeviceptr>(handle); }

    void check(CUresult status, std::string_view call) const {
        if (status == CUDA_ERROR_OUT_OF_MEMORY) {
            refuse_memory();
        }
        if (status != CUDA_SUCCESS) {
            cuda().check(status, fmt::format("on the device {}, {}", title(), call));
        }
    }

    /// A context is current for one thread, and the caller may have one of its own.
    template <typename Call> CUresult try_in_context(const Call& call) const {
        CUresult status = cuda().push_context(context_);
        if (status == CUDA_SUCCESS) {
            status = call();
            CUcontext own = nullptr;
            cuda().pop_context(&own);
        }
        return status;
    }

    template <typename Call> void in_context(std::string_view name, const Call& call) const {
        check(try_in_context(call), name);
    }

    void make_context() override {
        check(cuda().retain_context(&context_, id_), "cuDevicePrimaryCtxRetain");
    }

    void* take(Index bytes) override {
        CUdeviceptr memory = 0;
        const CUresult status = try_in_context([&] { return cuda().allocate(&memory, bytes); });
        if (status == CUDA_ERROR_OUT_OF_MEMORY) {
            return nullptr;
        }
        check(status, "cuMemAlloc");
        return std::bit_cast<void*>(memory);
    }

    void release(void* handle) noexcept override {
        try_in_context([&] {
            cuda().wait(nullptr); // queued work may still use it
            return cuda().release(address(handle));
        });
    }

    void* compile(const std::string& source) override {
        const std::string code = compile_for_cuda(source, capability_of(id_));
        CUmodule program = nullptr;
        in_context("cuModuleLoadData", [&] { return cuda().load(&program, code.data()); });
        return program;
    }

    void* find_entry(void* program, const std::string& name) override {
        CUfunction entry = nullptr;
        in_context("cuModuleGetFunction", [&] {
            return cuda().function(&entry, static_cast<CUmodule>(program), name.c_str());
        });
        return entry;
    }

    void enqueue(void* entry, Index across, Index down,
                 const std::vector<Argument>& arguments) override {
        std::vector<CUdeviceptr> addresses(arguments.size());
        std::vector<int> numbers(arguments.size());
        std::vector<void*> places(arguments.size());
        for (std::size_t k = 0; k < arguments.size(); ++k) {
            if (const auto* memory = std::get_if<DeviceMemory>(&arguments[k])) {
                addresses[k] = address(memory->get());
                places[k] = &addresses[k];
            } else {
                numbers[k] = static_cast<int>(std::get<Index>(arguments[k]));
                places[k] = &numbers[k];
            }
        }
        in_context("cuLaunchKernel", [&] {
            return cuda().launch(static_cast<CUfunction>(entry), across, down, 1, items, 1, 1, 0,
                                 nullptr, places.data(), nullptr);
        });
    }

    CUdevice id_;
    CUcontext context_ = nullptr;
    std::mutex multiplying_;
    cublasHandle_t handle_ = nullptr;
};

std::string run_nvrtc(const std::string& source, int capability) {
    const Nvrtc& compiler = nvrtc();
    const int architecture = compiler.architecture_for(capability);
    const bool is_known = architecture == capability;
    const auto text_of = [](nvrtcProgram program, auto measure, auto read) {
        std::size_t size = 0;
        measure(program, &size);
        std::string text(size, '\0');
        read(program, text.data());
        return text;
    };
    nvrtcProgram program = nullptr;
    nvrtcResult status =
        compiler.create(&program, source.c_str(), "mercer.cu", 0, nullptr, nullptr);
    std::string text;
    if (status == NVRTC_SUCCESS) {
        const std::string target =
            fmt::format("--gpu-architecture={}_{}", is_known ? "sm" : "compute", architecture);
        const char* const option = target.c_str();
        status = compiler.compile(program, 1, &option);
        text = status != NVRTC_SUCCESS ? text_of(program, compiler.log_size, compiler.log)
               : is_known              ? text_of(program, compiler.code_size, compiler.code)
                                       : text_of(program, compiler.ptx_size, compiler.ptx);
        compiler.destroy(&program);
    }
    if (status != NVRTC_SUCCESS) {
        fail<Error>("NVRTC could not compile the kernel for sm_{} ({}): {}", capability,
                    compiler.error_text(status), text.c_str());
    }
    return text;
}

} // namespace

std::string compile_for_cuda(const std::string& source, int capability) {
    std::array<int, 2> version = {};
    nvrtc().version(version.data(), &version[1]);
    return compiled_once(
        fmt::format("NVRTC {}.{} for {}\n{}", version[0], version[1], capability, source),
        [&] { return run_nvrtc(source, capability); });
}

Devices find_cuda_devices() {
    cuda().check(cuda().initialise(0), "cuInit");
    int version = 0;
    cuda().check(cuda().version(&version), "cuDriverGetVersion");
    if (version / 1000 < toolkit) {
        fail<Error>("NVIDIA's driver is for CUDA {}, but Mercer was built for CUDA {}",
                    version / 1000, toolkit);
    }
    int count = 0;
    cuda().check(cuda().count(&count), "cuDeviceGetCount");
    Devices found;
    std::string absence = "NVIDIA's driver finds no device";
    for (int k = 0; k < count; ++k) {
        CUdevice id = 0;
        cuda().check(cuda().device(&id, k), "cuDeviceGet");
        std::array<char, 256> model = {};
        cuda().check(cuda().name(model.data(), model.size() - 1, id), "cuDeviceGetName");
        try {
            nvrtc().architecture_for(capability_of(id));
        } catch (const Error& error) {
            absence = fmt::format("{} cannot be used: {}", model.data(), error.what());
            continue;
        }
        std::size_t bytes = 0;
        cuda().check(cuda().memory(&bytes, id), "cuDeviceTotalMem");
        found.push_back(std::make_unique<CudaDevice>(
            DeviceDescription{.name = fmt::format("cuda:{}", found.size()),
                              .model = model.data(),
                              .memory = static_cast<Index>(bytes),
                              .largest_buffer = static_cast<Index>(bytes),
                              .units = attribute(id, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)},
            id));
    }
    if (found.empty()) {
        fail<Error>("{}", absence);
    }
    return found;
}

} // namespace mercer::detail

#else

namespace mercer::detail {

constexpr std::string_view no_cuda = "Mercer was built without the CUDA toolkit";

std::string compile_for_cuda(const std::string& /*source*/, int /*capability*/) {
    fail<Error>("{}", no_cuda);
}

Devices find_cuda_devices() { fail<Error>("{}", no_cuda); }

} // namespace mercer::detail

#endif
