"""Does the barrier lie between effector cells and the tumour more than chance would put it there?"""
