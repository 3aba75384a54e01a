# y += a * x through carm's Julia module, in a macro's region and in a function's.
include(ARGS[1])

function axpy!(y, a, x, repeats)
    for _ in 1:repeats
        @inbounds @simd for i in eachindex(y)
            y[i] = muladd(a, x[i], y[i])
        end
    end
end

function main()
    x, y = ones(1024), zeros(1024)
    Carm.@region "macro" axpy!(y, 0.5, x, 1000)
    Carm.region(() -> axpy!(y, 0.5, x, 100), "function")
    println(y[1], " ", Carm.is_active())
end

main()
