// C++ exceptions and thread cancellation in regions.
#include <atomic>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

#include "include/carm.h"
#include "scenario.h"

namespace
{
std::atomic<int> destroyed;
std::atomic<bool> is_waiting;

class Region
{
  public:
    explicit Region(const char *name) : name_(name)
    {
        CARM_REGION_BEGIN(name_);
    }
    ~Region()
    {
        work(1);
        destroyed++;
        CARM_REGION_END(name_);
    }

  private:
    const char *name_;
};

__attribute__((noinline)) void fail()
{
    Region inner("inner");
    work(9);
    throw std::runtime_error("expected");
}

void *wait_to_be_cancelled(void *)
{
    Region region("cancelled");

    work(999);
    is_waiting = true;
    if (number) {
        /* NOLINTNEXTLINE(cert-pos47-c) */
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    }
    for (;;)
        pause();
}
} // namespace

SCENARIO(exceptions)
{
    begin("outer");
    for (int i = 0; i < 100; i++) {
        try {
            fail();
        } catch (const std::runtime_error &) {
            work(100);
        }
    }
    end("outer");
    CHECK(destroyed == 100);
}

SCENARIO(cancellation)
{
    pthread_t thread;
    void *result = nullptr;

    CHECK(pthread_create(&thread, nullptr, wait_to_be_cancelled, nullptr) == 0);
    while (!is_waiting)
        sleep_ms(1);
    sleep_ms(50);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED && destroyed == 1);
}
