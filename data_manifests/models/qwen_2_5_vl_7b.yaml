title: Qwen2.5-VL-7B
kind: chat_vlm
model: Qwen/Qwen2.5-VL-7B-Instruct
parameters: 8.3e+9
processor: {size: {shortest_edge: 3136, longest_edge: 451584}}  # in pixels: 576 tokens an image
