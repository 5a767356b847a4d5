Creator "x"
graph [
  directed 1 # c
  node [ id 1 label "A&amp;&#233;" graphics [ x 1.0 ] ]
  node [ id "b" ]
  edge [ source 1 target "b" weight 0.5 ]
  edge [ source 1 target 1 directed 0 value 2 ]
]
