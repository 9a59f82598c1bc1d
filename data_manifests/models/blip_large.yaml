title: BLIP large
kind: captioner
model: Salesforce/blip-image-captioning-large
revision: 353689b859fcf0523410b1806dace5fb46ecdf41
parameters: 470.0e+6
