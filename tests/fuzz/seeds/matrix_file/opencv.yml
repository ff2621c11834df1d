%YAML:1.0
---
H: !!opencv-matrix
   rows: 2
   cols: 3
   dt: d
   data: [ 1., 0., 2., 0., 1., 3. ]
