-- Moves bodies that attract each other.
local function pull(body, other, step)
    local dx, dy = other.x - body.x, other.y - body.y
    local factor = step / math.sqrt(dx * dx + dy * dy + 1) ^ 3
    body.vx, body.vy = body.vx + dx * factor, body.vy + dy * factor
end

local bodies = {}
for i = 1, 50 do
    bodies[i] = { x = math.cos(i) * i, y = math.sin(i) * i, vx = 0, vy = 0 }
end
for _ = 1, tonumber(arg[1]) do
    for _, body in ipairs(bodies) do
        for _, other in ipairs(bodies) do
            pull(body, other, 0.01)
        end
        body.x, body.y = body.x + body.vx * 0.01, body.y + body.vy * 0.01
    end
end
print(string.format("%.3f", bodies[1].x))
