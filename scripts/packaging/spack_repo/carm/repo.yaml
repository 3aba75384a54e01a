repo:
  namespace: carm
  api: v2.0
