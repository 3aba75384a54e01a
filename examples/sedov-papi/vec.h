/* Vectors in the plane. */
#ifndef SEDOV_VEC_H
#define SEDOV_VEC_H

struct vec {
    double x, y;
};

static inline struct vec vec_add(struct vec a, struct vec b)
{
    return (struct vec){ a.x + b.x, a.y + b.y };
}

static inline struct vec vec_sub(struct vec a, struct vec b)
{
    return (struct vec){ a.x - b.x, a.y - b.y };
}

static inline struct vec vec_scale(double s, struct vec a)
{
    return (struct vec){ s * a.x, s * a.y };
}

/* a + s b */
static inline struct vec vec_add_scaled(struct vec a, double s, struct vec b)
{
    return vec_add(a, vec_scale(s, b));
}

static inline double vec_dot(struct vec a, struct vec b)
{
    return a.x * b.x + a.y * b.y;
}

static inline double vec_cross(struct vec a, struct vec b)
{
    return a.x * b.y - a.y * b.x;
}

/* a, turned clockwise by a right angle. */
static inline struct vec vec_turn(struct vec a)
{
    return (struct vec){ a.y, -a.x };
}

#endif
