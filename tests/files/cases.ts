@problemName waves
@classLabel true up down
@data
1,2,?,4:0,1:up
3,1:2,2,2:down
