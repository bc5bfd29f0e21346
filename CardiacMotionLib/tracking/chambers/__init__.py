"""The right ventricle's free wall and the left atrium's, followed as lines in long-axis planes.

They are tracked after the left ventricle and apart from it, so they never change its motion. Within this
package a position is (x, y) in millimetres along a plane's own axes.
"""
