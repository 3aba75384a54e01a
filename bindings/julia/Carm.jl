"""
Region markers for carm. Without `carm profile` they do nothing.

    include("Carm.jl")

    Carm.@region "solve" solve!(grid)

    Carm.region("step") do
        step!(grid)
    end

SPDX-License-Identifier: MIT
"""
module Carm

const begin_marker = Ref(C_NULL)
const end_marker = Ref(C_NULL)

# Addresses differ between processes, so they must not be found while a package is precompiled.
function __init__()
    Sys.islinux() || return
    begin_marker[] = look_up("carm_region_begin")
    end_marker[] = look_up("carm_region_end")
end

look_up(symbol) = ccall(:dlsym, Ptr{Cvoid}, (Ptr{Cvoid}, Cstring), C_NULL, symbol)

"Whether carm's runtime is in this process."
is_active() = begin_marker[] != C_NULL

# A region belongs to a thread, so its task must not move to another before the end. Returns whether
# the task had to stay anyway.
function enter(name::AbstractString)
    was_sticky = current_task().sticky
    if is_active()
        current_task().sticky = true
        ccall(begin_marker[], Cvoid, (Cstring,), name)
    end
    return was_sticky
end

function leave(name::AbstractString, was_sticky::Bool)
    if is_active()
        ccall(end_marker[], Cvoid, (Cstring,), name)
        current_task().sticky = was_sticky
    end
    return nothing
end

"Evaluates `code` in a region and returns its value. As in `try`, new variables are local to it."
macro region(name, code)
    return quote
        local name = $(esc(name))
        local was_sticky = enter(name)
        try
            $(esc(code))
        finally
            leave(name, was_sticky)
        end
    end
end

"Calls `f` in a region and returns its value."
region(f, name::AbstractString) = @region name f()

end
